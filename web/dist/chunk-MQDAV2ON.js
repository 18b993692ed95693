import{E as e,l as t}from"./chunk-3BRYX25F.js";var s=t(void 0);async function u(){return s.value=await e.get("/api/status")}export{s as a,u as b};
