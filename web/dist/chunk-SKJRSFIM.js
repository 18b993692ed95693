import{E as e,l as t}from"./chunk-2GEI3K2O.js";var s=t(void 0);async function a(){return s.value=await e.get("/api/status")}var o=()=>a().catch(()=>{});export{s as a,a as b,o as c};
